// An event that is lost leaves a G parked for ever, and the run then uses up its budget of events.

#include "checker/scenarios/conversation.hpp"
#include "checker/scenarios/interleaving.hpp"

namespace gmplab::check {
namespace {

using std::errc;

/// Each event races the parking of the G that it is for.
void echoes(Random random) {
  constexpr int clients = 2;
  const net::Listener listener = net::listen().or_throw();
  Tasks tasks(2 * clients);
  for (int i = 0; i < clients; ++i) {
    go(tasks.next([&] {
      const net::Conn conn = listener.accept().or_throw();
      for (std::string word; !(word = take(conn, 4)).empty();) put(conn, word);
    }));
    go(tasks.next([&] {
      const net::Conn conn = net::dial(listener.address()).or_throw();
      for (int round = 0; round < 4; ++round) {
        const std::string word = random_bytes(random, 4);
        put(conn, word);
        work(any_time(random));
        require(take(conn, 4) == word, "an echo is wrong");
      }
    }));
  }
  tasks.wait();
}

/// Pieces of a stream, and its end, race reads that they may or may not fill.
void streams(Random random) {
  const Ends ends = pipe_ends();
  const std::string sent = random_bytes(random, 12);
  std::string received;
  together(
      [&] {
        for (std::size_t at = 0, size = 0; at < sent.size(); at += size) {
          size = 1 + random.below(4);
          work(any_time(random));
          put(ends[1], sent.substr(at, size));
        }
        ends[1].close();
      },
      [&] {
        for (std::array<char, 8> buffer{};; work(any_time(random))) {
          const std::span room(buffer.data(), random.below(9));
          const std::size_t size = ends[0].read(room).or_throw();
          if (size == 0 && !room.empty()) return;
          received.append(buffer.data(), size);
        }
      });
  require(received == sent, "a stream has lost a byte");
}

/// Events race deadlines, and changes of them.
void read_deadlines(Random random) {
  const Ends ends = pipe_ends();
  const std::string sent = random_bytes(random, 8);
  std::string received;
  together(
      [&] {
        for (const char byte : sent) {
          work(any_time(random));
          put(ends[1], {&byte, 1});
          if (random.below(3) == 0) ends[0].set_read_deadline(Clock::now() + any_time(random));
        }
      },
      [&] {
        for (bool patient = false; received.size() < sent.size();) {
          ends[0].set_read_deadline(patient ? never : Clock::now() + any_time(random));
          std::array<char, 8> buffer{};
          const auto [size, error] = ends[0].read(buffer);
          require(error ? error == errc::timed_out : size > 0, "a read has a wrong outcome");
          received.append(buffer.data(), size);
          patient = size == 0;
        }
      });
  require(received == sent, "a deadline has lost a byte");
}

/// A close races a read and an event, while another G opens pipes that get the same numbers.
void closes(Random random) {
  const auto close_under_a_reader = [&] {
    for (int round = 0; round < 3; ++round) {
      const Ends ends = pipe_ends();
      const std::string sent = random_bytes(random, 1);
      together(
          [&] {
            std::array<char, 1> byte{};
            while (ends[0].read(byte).value > 0) require(byte[0] == sent[0], "a byte has strayed");
            require(read_error(ends[0]) == errc::bad_file_descriptor, "a read ended too soon");
          },
          [&] {
            put(ends[1], sent);
            work(any_time(random));
            ends[0].close();
          });
    }
  };
  together(close_under_a_reader, close_under_a_reader);
}

const RegisterInterleavings of_net({{"echoes", echoes},
                                    {"streams", streams},
                                    {"read-deadlines", read_deadlines},
                                    {"closes", closes}});

}  // namespace
}  // namespace gmplab::check
