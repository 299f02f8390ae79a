import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** A request's head. It is read and answered as workloads/http/message.cpp does. */
final class Head {
  static final int LONGEST = 8192;

  private enum Status {
    OK(200, "OK"),
    BAD_REQUEST(400, "Bad Request"),
    NOT_FOUND(404, "Not Found"),
    HEAD_TOO_LARGE(431, "Request Header Fields Too Large"),
    NOT_IMPLEMENTED(501, "Not Implemented");

    final int code;
    final String phrase;

    Status(int code, String phrase) {
      this.code = code;
      this.phrase = phrase;
    }
  }

  int size;
  boolean keepAlive;
  private Status status = Status.OK;
  private String path;
  private boolean wantsBody = true;

  /** Reads the first `length` bytes. Returns null if the request has not all arrived. */
  static Head parse(byte[] bytes, int length) {
    String text = new String(bytes, 0, length, ISO_8859_1);
    Head head = new Head();
    for (int start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
      String line = text.substring(start, end).trim();
      boolean begun = head.path != null;
      if (line.isEmpty() && begun) return head.endedAt(end + 1);
      if (line.isEmpty()) continue;
      if (begun) {
        head.readField(line);
      } else {
        head.readRequestLine(line);
      }
    }
    if (length < LONGEST) return null;
    Head refused = new Head();
    refused.status = Status.HEAD_TOO_LARGE;
    return refused;
  }

  private Head endedAt(int end) {
    size = end;
    keepAlive &= status == Status.OK;
    if (status == Status.OK && !path.equals("/ping")) status = Status.NOT_FOUND;
    return this;
  }

  private void readRequestLine(String line) {
    String method = before(line, ' ');
    String rest = after(line, ' ');
    String version = after(rest, ' ');
    path = before(before(rest, ' '), '?');
    wantsBody = !method.equals("HEAD");
    keepAlive = version.equals("HTTP/1.1");
    if (!keepAlive && !version.equals("HTTP/1.0")) {
      status = Status.BAD_REQUEST;
    } else if (wantsBody && !method.equals("GET")) {
      status = Status.NOT_IMPLEMENTED;
    }
  }

  private void readField(String line) {
    String name = before(line, ':');
    if (name.equalsIgnoreCase("connection")) {
      for (String option : after(line, ':').split(",")) {
        keepAlive &= !option.trim().equalsIgnoreCase("close");
      }
    }
    boolean hasBody =
        name.equalsIgnoreCase("transfer-encoding")
            || name.equalsIgnoreCase("content-length") && !after(line, ':').trim().equals("0");
    if (hasBody && status == Status.OK) status = Status.NOT_IMPLEMENTED;
  }

  byte[] reply() {
    String body = status == Status.OK ? "0" : status.phrase;
    String reply =
        ("HTTP/1.1 " + status.code + " " + status.phrase + "\r\n")
            + "Content-Type: text/plain\r\n"
            + ("Content-Length: " + (body.length() + 1) + "\r\n")
            + (keepAlive ? "\r\n" : "Connection: close\r\n\r\n")
            + (wantsBody ? body + "\n" : "");
    return reply.getBytes(ISO_8859_1);
  }

  private static String before(String text, char separator) {
    int at = text.indexOf(separator);
    return at < 0 ? text : text.substring(0, at);
  }

  private static String after(String text, char separator) {
    int at = text.indexOf(separator);
    return at < 0 ? "" : text.substring(at + 1);
  }
}
