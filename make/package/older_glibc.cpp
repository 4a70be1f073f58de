// Linked into the wheel's programs with --wrap=hypot. That one function would ask for glibc 2.35, where all else runs
// on 2.34; its first version gives the same numbers.
extern "C" {

double first_hypot(double x, double y);
#if defined(__x86_64__)
__asm__(".symver first_hypot, hypot@GLIBC_2.2.5");
#else
__asm__(".symver first_hypot, hypot@GLIBC_2.17");
#endif

double __wrap_hypot(double x, double y) { return first_hypot(x, y); }
}
