import java.util.Locale;

/** One pass of a case: what it cost, its answer, and the right answer. */
record Outcome(Timing timing, long ops, String name, long value, long expected) {
  boolean isRight() {
    return value == expected;
  }

  String json() {
    String members =
        format("\"result\": {\"%s\": %d}, ", name, value)
            + format("\"metrics\": {\"wall_ns\": %d, ", timing.wallNs())
            + format("\"cpu_ns\": %d, \"ops\": %d, ", timing.cpuNs(), ops)
            + format("\"peak_rss_bytes\": %d}", timing.peakBytes());
    if (!isRight()) {
      members += ", \"status\": \"wrong_answer\", ";
      members += format("\"error\": \"%s is %d, and should be %d\"", name, value, expected);
    }
    return "{" + members + "}";
  }

  /** Some locales have digits of their own. */
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
