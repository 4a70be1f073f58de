// The same ABI as BridgeStan's R package calls it, through `.C`: every argument is a pointer, and nothing is returned.
#include "stan_math_like/bridgestan/bridgestan.hpp"

namespace {

/// R copies the string that `text` points to, and later has us free `owned`.
class r_error {
 public:
  r_error(char** text, void** owned) : text_(text), owned_(owned) {}
  ~r_error() {
    if (message_ != nullptr) *owned_ = *text_ = message_;
  }
  char** slot() { return &message_; }

 private:
  char** text_;
  void** owned_;
  char* message_ = nullptr;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void bs_version_R(int* major, int* minor, int* patch) {
  *major = bs_major_version;
  *minor = bs_minor_version;
  *patch = bs_patch_version;
}

void bs_model_construct_R(char** data, const int* seed, bs_model** handle, char** text, void** owned) {
  *handle = bs_model_construct(*data, *seed, r_error(text, owned).slot());
}

void bs_rng_construct_R(const int* seed, bs_rng** random, char** text, void** owned) {
  *random = bs_rng_construct(*seed, r_error(text, owned).slot());
}

void bs_model_destruct_R(bs_model** handle) { bs_model_destruct(*handle); }
void bs_rng_destruct_R(bs_rng** random) { bs_rng_destruct(*random); }
void bs_free_error_msg_R(void** owned) { bs_free_error_msg(static_cast<char*>(*owned)); }

void bs_name_R(bs_model** handle, const char** name) { *name = bs_name(*handle); }
void bs_model_info_R(bs_model** handle, const char** info) { *info = bs_model_info(*handle); }
void bs_param_unc_names_R(bs_model** handle, const char** names) { *names = bs_param_unc_names(*handle); }
void bs_param_unc_num_R(bs_model** handle, int* count) { *count = bs_param_unc_num(*handle); }

void bs_param_names_R(bs_model** handle, const int* tp, const int* gq, const char** names) {
  *names = bs_param_names(*handle, *tp, *gq);
}

void bs_param_num_R(bs_model** handle, const int* tp, const int* gq, int* count) {
  *count = bs_param_num(*handle, *tp, *gq);
}

/// Without generated quantities, `random` may point to less than a pointer.
void bs_param_constrain_R(bs_model** handle, const int* tp, const int* gq, const double* point, double* draw,
                          bs_rng** random, int* status, char** text, void** owned) {
  *status = bs_param_constrain(*handle, *tp, *gq, point, draw, *gq ? *random : nullptr, r_error(text, owned).slot());
}

void bs_param_unconstrain_R(bs_model** handle, const double* draw, double* point, int* status, char** text,
                            void** owned) {
  *status = bs_param_unconstrain(*handle, draw, point, r_error(text, owned).slot());
}

void bs_param_unconstrain_json_R(bs_model** handle, const char** json, double* point, int* status, char** text,
                                 void** owned) {
  *status = bs_param_unconstrain_json(*handle, *json, point, r_error(text, owned).slot());
}

void bs_log_density_R(bs_model** handle, const int* propto, const int* jacobian, const double* point, double* density,
                      int* status, char** text, void** owned) {
  *status = bs_log_density(*handle, *propto, *jacobian, point, density, r_error(text, owned).slot());
}

void bs_log_density_gradient_R(bs_model** handle, const int* propto, const int* jacobian, const double* point,
                               double* density, double* gradient, int* status, char** text, void** owned) {
  *status = bs_log_density_gradient(*handle, *propto, *jacobian, point, density, gradient, r_error(text, owned).slot());
}

void bs_log_density_hessian_R(bs_model** handle, const int* propto, const int* jacobian, const double* point,
                              double* density, double* gradient, double* hessian, int* status, char** text,
                              void** owned) {
  *status = bs_log_density_hessian(*handle, *propto, *jacobian, point, density, gradient, hessian,
                                   r_error(text, owned).slot());
}

void bs_log_density_hessian_vector_product_R(bs_model** handle, const int* propto, const int* jacobian,
                                             const double* point, const double* vector, double* density,
                                             double* product, int* status, char** text, void** owned) {
  *status = bs_log_density_hessian_vector_product(*handle, *propto, *jacobian, point, vector, density, product,
                                                  r_error(text, owned).slot());
}
}
#pragma GCC visibility pop
