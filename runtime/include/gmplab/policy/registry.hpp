#pragma once

#include <functional>
#include <gmplab/policy/policy.hpp>
#include <gmplab/settings.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace gmplab::policy {

/// A registered policy. Its parameters have their full keys, such as "steal.amount".
struct Entry {
  Kind kind;
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::function<std::unique_ptr<Policy>(const Setup&)> make;
  /// Whether it overrides `on_run`, `on_stop` or `on_exit`. The others are spared those calls.
  bool listens;
};

/// A named list of settings. It names a policy of every kind.
struct Preset {
  std::string name;
  std::string description;
  Overrides settings;
};

/// Sorted by kind and name.
const std::vector<Entry>& policies();
const std::vector<Preset>& presets();
/// The settings that belong to no policy.
std::vector<Parameter> core_parameters();

void add(Entry entry);
void add(Preset preset);

/// A static one makes `T` a choice for its kind. `T` is built from a `const Setup&`, or from
/// nothing. The parameters' keys leave out the kind: "amount", not "steal.amount".
template <class T>
struct Register {
  Register(std::string name, std::string description, std::vector<Parameter> parameters = {}) {
    const auto make = [](const Setup& setup) -> std::unique_ptr<Policy> {
      if constexpr (std::is_constructible_v<T, const Setup&>) {
        return std::make_unique<T>(setup);
      } else {
        return std::make_unique<T>();
      }
    };
    // A hook that `T` inherits unchanged is still a member of Policy.
    constexpr bool deaf = std::is_same_v<decltype(&T::on_run), decltype(&Policy::on_run)> &&
                          std::is_same_v<decltype(&T::on_stop), decltype(&Policy::on_stop)> &&
                          std::is_same_v<decltype(&T::on_exit), decltype(&Policy::on_exit)>;
    add({T::kind, std::move(name), std::move(description),
         with_prefix(name_of(T::kind), std::move(parameters)), make, !deaf});
  }
};

struct RegisterPreset {
  RegisterPreset(std::string name, std::string description, Overrides settings) {
    add(Preset{std::move(name), std::move(description), std::move(settings)});
  }
};

}  // namespace gmplab::policy
