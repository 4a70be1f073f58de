// The C interface of lib/stanfuse/embedded.so, through which the Python package and CmdStanR run programs in their own
// process. It is private to one release: they check nothing, and come with the library.
//
// A call that fails returns -1, or null, and sets `*error`. `stanfuse_free` frees that text and each other `char*`.
// Threads may share a program and a model. It compiles as C++17, for R.
#pragma once

#include <cstddef>
#include <cstdint>

struct stanfuse_program;
struct stanfuse_model;

/// Numbers that the caller keeps until the call returns.
struct stanfuse_array {
  const char* name;
  /// NumPy's code, as in "f8".
  const char* type;
  const void* first;
  std::size_t rank;
  const std::size_t* dims;
  /// In bytes.
  const std::ptrdiff_t* strides;
};

/// The variables of a file, or else of JSON text, or else of the arrays, which messages then call `origin`.
struct stanfuse_values {
  const char* file;
  const char* json;
  const char* origin;
  const stanfuse_array* arrays;
  std::size_t count;
};

/// Takes one array of a result. The last index runs fastest.
using stanfuse_receiver = void (*)(void* state, std::size_t rank, const std::size_t* dims, const double* values);

#pragma GCC visibility push(default)
extern "C" {

void stanfuse_free(char* text);
/// What programs have printed since the last call; null if nothing. Any thread may print, so no callback is made.
char* stanfuse_take_prints();

/// `paths` are the program's, then the folders in which `#include` looks.
stanfuse_program* stanfuse_program_read(const char* const* paths, std::size_t count, char** error);
/// `texts` are the path, the name and the text of the program, and then of each file that it includes.
stanfuse_program* stanfuse_program_make(const char* const* texts, std::size_t count, char** error);
void stanfuse_program_free(stanfuse_program* program);
/// JSON: its `warnings`; its `files`; its `variables`, block by block; and the `functions` that can be called.
char* stanfuse_program_describe(const stanfuse_program* program, char** error);
/// Calls the function of that number, with its arguments by name.
int stanfuse_program_call(stanfuse_program* program, std::size_t function, const stanfuse_values* arguments,
                          std::uint64_t seed, stanfuse_receiver receive, void* state, char** error);

/// The seed serves the transformed data block. The model may outlive its program.
stanfuse_model* stanfuse_model_make(const stanfuse_program* program, const stanfuse_values* data, std::uint64_t seed,
                                    char** error);
void stanfuse_model_free(stanfuse_model* model);
std::size_t stanfuse_dimension(const stanfuse_model* model);
/// Between commas, as in Stan CSV.
char* stanfuse_unconstrained_names(const stanfuse_model* model, char** error);
char* stanfuse_column_names(const stanfuse_model* model, bool transformed, bool generated, char** error);

/// `gradient` may be null.
int stanfuse_log_density(const stanfuse_model* model, const double* point, bool propto, bool jacobian, double* density,
                         double* gradient, char** error);
int stanfuse_hessian(const stanfuse_model* model, const double* point, bool propto, bool jacobian, double* hessian,
                     char** error);
/// `size` is the number of those columns.
int stanfuse_constrain(const stanfuse_model* model, const double* point, bool transformed, bool generated,
                       std::uint64_t seed, double* draw, std::size_t size, char** error);
int stanfuse_unconstrain(const stanfuse_model* model, const stanfuse_values* values, double* point, char** error);
/// From the parameters' columns of a draw, whose rounding is allowed for.
int stanfuse_unconstrain_draw(const stanfuse_model* model, const double* draw, std::size_t size, double* point,
                              char** error);
}
#pragma GCC visibility pop
