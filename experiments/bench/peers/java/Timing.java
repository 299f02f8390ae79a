import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;

/** The CPU time and the memory are the whole process's, so they include the collector and JIT. */
record Timing(long wallNs, long cpuNs, long peakBytes) {
  interface Program {
    void run() throws InterruptedException;
  }

  /** C's clock(), in microseconds. The JDK's own CPU time of a process moves in steps of 10 ms. */
  private static final MethodHandle CLOCK =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().find("clock").orElseThrow(),
              FunctionDescriptor.of(ValueLayout.JAVA_LONG));

  static Timing of(Program program) throws InterruptedException, IOException {
    long cpuBefore = cpuTime();
    long began = System.nanoTime();
    program.run();
    return new Timing(System.nanoTime() - began, cpuTime() - cpuBefore, peakMemory());
  }

  private static long cpuTime() {
    try {
      return 1000 * (long) CLOCK.invokeExact();
    } catch (Throwable error) {
      throw new IllegalStateException("cannot read the CPU time", error);
    }
  }

  /** With page tables. */
  private static long peakMemory() throws IOException {
    long kib = 0;
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("VmHWM:") || line.startsWith("VmPTE:")) {
        kib += Long.parseLong(line.split("\\s+")[1]);
      }
    }
    return kib * 1024;
  }
}
