// Keeps out of a rank's memory the data that it does not read.
//
// Any part of a model may read any row: to name a failing element, for instance. So a big array keeps its address, but
// its pages move to a nameless temporary file, and only those that are read come back.
#pragma once

#include <cstddef>

#include "stan_math_like/expr/array.hpp"

namespace stan_math_like::detail {

/// While one lives, each big array that becomes data is set aside, and then lasts as long as the process.
class setting_data_aside {
 public:
  setting_data_aside();
  ~setting_data_aside();
  setting_data_aside(const setting_data_aside&) = delete;
  setting_data_aside& operator=(const setting_data_aside&) = delete;
};

/// Call it for each new array of data.
void set_aside_if_wanted(const array& data);

/// This rank's rows of `data`, taken as a matrix of `rows` rows, as data of their own. No array unless `data` was set
/// aside. For the one thread that is in step with the other ranks.
array own_rows_of_data(const node& data, std::size_t rows);

/// Gives up the pages that have been read. The next read fetches them again.
void release_data_pages();

}  // namespace stan_math_like::detail
