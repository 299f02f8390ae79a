import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A keep-alive server with a virtual thread for each connection. */
final class Server {
  private static final int BACKLOG = 4096;
  // Longer than for the other cases, since there is more to compile and the JIT may have no CPU
  // of its own.
  private static final long WARM_UP_NS = 3_000_000_000L;
  private static final int WARM_UP_CONNECTIONS = 100;
  // Connections end during the warm-up, or else the first that did would undo the JIT's work.
  private static final int WARM_UP_REQUESTS_PER_CONNECTION = 200;

  /** Never returns. It tells the client its port only when it has warmed itself up. */
  static void serve() throws Exception {
    ServerSocket listener = new ServerSocket(0, BACKLOG, InetAddress.getByName("127.0.0.1"));
    FutureTask<Void> accepting = new FutureTask<>(() -> accept(listener));
    Thread.startVirtualThread(accepting);
    warmUp(listener);
    System.err.println("serving http://127.0.0.1:" + listener.getLocalPort() + "/");
    accepting.get();
  }

  private static Void accept(ServerSocket listener) throws IOException {
    while (true) {
      Socket socket = listener.accept();
      Thread.startVirtualThread(() -> converse(socket));
    }
  }

  private static void converse(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      InputStream input = socket.getInputStream();
      OutputStream output = socket.getOutputStream();
      byte[] pending = new byte[Head.LONGEST];
      int length = 0;
      for (int size; (size = input.read(pending, length, pending.length - length)) > 0; ) {
        length += size;
        for (Head head; length > 0 && (head = Head.parse(pending, length)) != null; ) {
          output.write(head.reply());
          if (!head.keepAlive) return;
          length -= head.size;
          System.arraycopy(pending, head.size, pending, 0, length);
        }
      }
    } catch (IOException error) {
      // The client has gone, which ends only this connection.
    }
  }

  private static void warmUp(ServerSocket listener) throws Exception {
    long began = System.nanoTime();
    Callable<Void> client =
        () -> {
          while (System.nanoTime() - began < WARM_UP_NS) ping(listener);
          return null;
        };
    try (ExecutorService clients = Executors.newVirtualThreadPerTaskExecutor()) {
      var ended = clients.invokeAll(Collections.nCopies(WARM_UP_CONNECTIONS, client));
      for (Future<Void> each : ended) each.get();
    }
  }

  private static void ping(ServerSocket listener) throws IOException {
    byte[] request = "GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(ISO_8859_1);
    byte[] reply = Head.parse(request, request.length).reply();
    try (Socket socket = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
      socket.setTcpNoDelay(true);
      for (int sent = 0; sent < WARM_UP_REQUESTS_PER_CONNECTION; sent++) {
        socket.getOutputStream().write(request);
        socket.getInputStream().readNBytes(reply, 0, reply.length);
      }
    }
  }
}
