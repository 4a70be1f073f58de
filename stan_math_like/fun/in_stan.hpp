// The macros by which a row or a family becomes a function of Stan programs.
//
// They do nothing but in the one file of the compiler that lists them, tools/compiler/form/library_rows.cpp.
// The notation of `types` is explained in registry.cpp beside it.
#pragma once

#ifndef STANFUSE_IN_STAN
/// After `types` come rows, each the struct `NAME_row` for Stan's `NAME`.
#define STANFUSE_IN_STAN(types, ...) static_assert(true)
#define STANFUSE_FAMILY_IN_STAN(name, types, has_cdfs, has_rng) static_assert(true)
#endif
