import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The JDK has no JSON parser. Each key that is read here is unique, and has a plain value. */
record Request(String json) {
  static Request read() throws IOException {
    return new Request(new String(System.in.readAllBytes(), StandardCharsets.UTF_8));
  }

  String workload() {
    return text("workload");
  }

  int procs() {
    return Integer.parseInt(text("procs"));
  }

  int integer(String name) {
    return Integer.parseInt(text("workload." + name));
  }

  /** Refuses a setting of gmplab's workload that this program would otherwise ignore. */
  void require(String name, String only) {
    if (!find("workload." + name).orElse(only).equals(only)) {
      throw new IllegalArgumentException("workload." + name + " must be " + only + " for a peer");
    }
  }

  private String text(String key) {
    return find(key).orElseThrow(() -> new IllegalArgumentException(key + " is missing"));
  }

  private Optional<String> find(String key) {
    String member = "\"" + Pattern.quote(key) + "\"\\s*:\\s*\"?([^\",}\\s]*)";
    Matcher found = Pattern.compile(member).matcher(json);
    return found.find() ? Optional.of(found.group(1)) : Optional.empty();
  }
}
