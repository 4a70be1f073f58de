// The C ABI of BridgeStan 2.9, which `stanfuse build --shared` exports. The signatures are fixed by its clients.
//
// A call that fails returns -1, or null, and sets `*error` unless `error` is null; `bs_free_error_msg` frees that text.
// Threads may share a model, but not a generator. Returned strings live as long as their model.
#pragma once

#include <cstddef>

struct bs_model;
struct bs_rng;

#pragma GCC visibility push(default)
extern "C" {

extern const int bs_major_version;
extern const int bs_minor_version;
extern const int bs_patch_version;

/// `data` is JSON text, the path of a data file, empty or null. The seed serves the transformed data block.
bs_model* bs_model_construct(const char* data, unsigned seed, char** error);
void bs_model_destruct(bs_model* handle);
void bs_free_error_msg(char* error);

bs_rng* bs_rng_construct(unsigned seed, char** error);
void bs_rng_destruct(bs_rng* random);

/// Sends what the library's models print to `callback`, one call at a time; null restores standard output.
int bs_set_print_callback(void (*callback)(const char* text, std::size_t size), char** error);

const char* bs_name(const bs_model* handle);
const char* bs_model_info(const bs_model* handle);
const char* bs_param_names(const bs_model* handle, bool include_tp, bool include_gq);
const char* bs_param_unc_names(const bs_model* handle);
int bs_param_num(const bs_model* handle, bool include_tp, bool include_gq);
int bs_param_unc_num(const bs_model* handle);

/// `random` may be null unless `include_gq` is set.
int bs_param_constrain(const bs_model* handle, bool include_tp, bool include_gq, const double* point, double* draw,
                       bs_rng* random, char** error);
int bs_param_unconstrain(const bs_model* handle, const double* draw, double* point, char** error);
int bs_param_unconstrain_json(const bs_model* handle, const char* json, double* point, char** error);
/// Finds a point of finite density. Parameters that `json` leaves out, all if it is null, are drawn within `radius`.
int bs_param_initialize(const bs_model* handle, const char* json, bs_rng* random, double radius, int attempts,
                        bool jacobian, double* point, char** error);

int bs_log_density(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                   char** error);
int bs_log_density_gradient(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                            double* gradient, char** error);
/// Second derivatives are exact, or else central differences of gradients: doc/hessians.md says where.
int bs_log_density_hessian(const bs_model* handle, bool propto, bool jacobian, const double* point, double* density,
                           double* gradient, double* hessian, char** error);
int bs_log_density_hessian_vector_product(const bs_model* handle, bool propto, bool jacobian, const double* point,
                                          const double* vector, double* density, double* product, char** error);
}
#pragma GCC visibility pop
