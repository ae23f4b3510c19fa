#pragma once

#include "search/forms/form.hpp"

namespace gpuvet::search {

inline const Form& form_named(std::string_view name) {
  const Forms forms = all_forms();
  const auto found = std::ranges::find(forms, name, &Form::name);
  if (found == forms.end()) throw std::invalid_argument(std::string(name));
  return **found;
}

}  // namespace gpuvet::search
