/* The guard against re-entry. */
#ifndef PRELOAD_OPENCL_STUB_REBIND_H
#define PRELOAD_OPENCL_STUB_REBIND_H

/*
 * A vendor's library may call its own cl* functions, and the dynamic linker would send those calls
 * to us. This binds them to the library itself, in each one that is loaded, as -Bsymbolic would
 * have. Nothing that is known at the time of a call would do: a driver calls itself from its own
 * threads too, and the program's callbacks, which must reach us, run inside the driver.
 */
void rebind_own_calls(void);

#endif
