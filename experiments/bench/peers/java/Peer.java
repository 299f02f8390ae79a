import java.util.concurrent.FutureTask;

/** The benchmark's cases in virtual threads: one request in, and one record out. */
final class Peer {
  // Untimed passes let the JIT compile a case. They end at whichever of these comes first.
  private static final long WARM_UP_NS = 1_000_000_000;
  private static final int WARM_UP_PASSES = 20;

  public static void main(String[] arguments) throws Exception {
    Request request = Request.read();
    // The scheduler reads these when the first virtual thread is made.
    String procs = Integer.toString(request.procs());
    System.setProperty("jdk.virtualThreadScheduler.parallelism", procs);
    System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", procs);
    // A task that has failed would otherwise be waited for until the run's timeout.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
        });

    // In a virtual thread: this one is no carrier, so it would be one too many.
    FutureTask<Outcome> root = new FutureTask<>(() -> warmRun(request));
    Thread.startVirtualThread(root);
    System.out.println(root.get().json());
  }

  private static Outcome warmRun(Request request) throws Exception {
    if (request.workload().equals("http")) Server.serve();
    long began = System.nanoTime();
    for (int pass = 0; pass < WARM_UP_PASSES && System.nanoTime() - began < WARM_UP_NS; pass++) {
      Outcome untimed = Cases.run(request);
      if (!untimed.isRight()) return untimed;
    }
    // The timed pass must not pay for the garbage of the others.
    System.gc();
    return Cases.run(request);
  }
}
