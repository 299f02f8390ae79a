import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** The six cases. Each call makes its own state, so that a case can be run again. */
final class Cases {
  private static final int FANOUT = 10;

  static Outcome run(Request request) throws Exception {
    return switch (request.workload()) {
      case "spawn" -> spawn(request);
      case "yield" -> yielding(request);
      case "pingpong" -> pingpong(request);
      case "skynet" -> skynet(request);
      case "fib" -> fib(request);
      case "mutex" -> mutex(request);
      default ->
          throw new IllegalArgumentException("there is no case '" + request.workload() + "'");
    };
  }

  /** A task that leaves a number for the thread that joins it. Nothing interrupts one. */
  private abstract static class Task implements Runnable {
    private Thread thread;
    private long value;

    abstract long compute() throws InterruptedException;

    @Override
    public final void run() {
      try {
        value = compute();
      } catch (InterruptedException error) {
        throw new IllegalStateException(error);
      }
    }

    final Task start() {
      thread = Thread.startVirtualThread(this);
      return this;
    }

    final long join() throws InterruptedException {
      thread.join();
      return value;
    }
  }

  /** Runs the task in that many threads at once, and waits for them. */
  private static void together(int count, Runnable task) throws InterruptedException {
    Thread[] threads = new Thread[count];
    for (int started = 0; started < count; started++) {
      threads[started] = Thread.startVirtualThread(task);
    }
    for (Thread thread : threads) thread.join();
  }

  /** With a count, as the others have. Joins would keep every finished thread in memory. */
  private static Outcome spawn(Request request) throws Exception {
    int tasks = request.integer("tasks");
    byte[] runs = new byte[tasks];
    Timing timing =
        Timing.of(
            () -> {
              CountDownLatch running = new CountDownLatch(tasks);
              for (int task = 0; task < tasks; task++) {
                int own = task;
                Thread.startVirtualThread(
                    () -> {
                      runs[own]++;
                      running.countDown();
                    });
              }
              running.await();
            });
    long sum = 0;
    for (int task = 0; task < tasks; task++) sum += (task + 1L) * runs[task];
    return new Outcome(timing, tasks, "sum", sum, tasks * (tasks + 1L) / 2);
  }

  private static Outcome yielding(Request request) throws Exception {
    int tasks = request.integer("tasks");
    int rounds = request.integer("rounds");
    AtomicLong yields = new AtomicLong();
    Runnable task =
        () -> {
          int round = 0;
          for (; round < rounds; round++) Thread.yield();
          yields.addAndGet(round);
        };
    Timing timing = Timing.of(() -> together(tasks, task));
    long ops = (long) tasks * rounds;
    return new Outcome(timing, ops, "yields", yields.get(), ops);
  }

  private static Outcome pingpong(Request request) throws Exception {
    request.require("pairs", "1");
    int rounds = request.integer("rounds");
    AtomicLong count = new AtomicLong();
    Timing timing = Timing.of(() -> count.set(play(rounds)));
    return new Outcome(timing, rounds, "round_trips", count.get(), rounds);
  }

  private static long play(int rounds) throws InterruptedException {
    BlockingQueue<Long> ping = new SynchronousQueue<>();
    BlockingQueue<Long> pong = new SynchronousQueue<>();
    Task echo =
        new Task() {
          @Override
          long compute() throws InterruptedException {
            for (int round = 0; round < rounds; round++) pong.put(ping.take() + 1);
            return rounds;
          }
        }.start();
    Long count = 0L;
    for (int round = 0; round < rounds; round++) {
      ping.put(count);
      count = pong.take();
    }
    echo.join();
    return count;
  }

  private static Outcome skynet(Request request) throws Exception {
    request.require("fanout", Integer.toString(FANOUT));
    long leaves = request.integer("leaves");
    AtomicLong sum = new AtomicLong();
    Timing timing = Timing.of(() -> sum.set(sumOf(0, leaves)));
    return new Outcome(timing, nodes(leaves), "sum", sum.get(), leaves * (leaves - 1) / 2);
  }

  private static long sumOf(long first, long leaves) throws InterruptedException {
    if (leaves == 1) return first;
    Task[] children = new Task[(int) Math.min(leaves, FANOUT)];
    for (int child = 0; child < children.length; child++) {
      long from = leaves * child / children.length;
      long to = leaves * (child + 1) / children.length;
      children[child] =
          new Task() {
            @Override
            long compute() throws InterruptedException {
              return sumOf(first + from, to - from);
            }
          }.start();
    }
    long sum = 0;
    for (Task child : children) sum += child.join();
    return sum;
  }

  private static long nodes(long leaves) {
    long children = leaves == 1 ? 0 : Math.min(leaves, FANOUT);
    long total = 1;
    for (long child = 0; child < children; child++) {
      total += nodes(leaves * (child + 1) / children - leaves * child / children);
    }
    return total;
  }

  private static Outcome fib(Request request) throws Exception {
    int n = request.integer("n");
    AtomicLong value = new AtomicLong();
    Timing timing = Timing.of(() -> value.set(forkingFib(n)));
    return new Outcome(timing, plainFib(n + 1), "value", value.get(), plainFib(n));
  }

  private static long forkingFib(int n) throws InterruptedException {
    if (n < 2) return n;
    Task child =
        new Task() {
          @Override
          long compute() throws InterruptedException {
            return forkingFib(n - 1);
          }
        }.start();
    long own = forkingFib(n - 2);
    return child.join() + own;
  }

  private static long plainFib(int n) {
    long value = 0;
    long next = 1;
    for (int step = 0; step < n; step++) {
      long sum = value + next;
      value = next;
      next = sum;
    }
    return value;
  }

  /** Not `synchronized`: before JDK 24 it blocks the carrier, and the JIT merges such locks. */
  private static Outcome mutex(Request request) throws Exception {
    request.require("hold", "0ns");
    request.require("between", "0ns");
    int tasks = request.integer("tasks");
    int rounds = request.integer("rounds");
    ReentrantLock lock = new ReentrantLock();
    long[] count = {0};
    Runnable task =
        () -> {
          for (int round = 0; round < rounds; round++) {
            lock.lock();
            try {
              count[0]++;
            } finally {
              lock.unlock();
            }
          }
        };
    Timing timing = Timing.of(() -> together(tasks, task));
    long ops = (long) tasks * rounds;
    return new Outcome(timing, ops, "count", count[0], ops);
  }
}
