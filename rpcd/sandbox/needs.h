/* The files that OpenCL drivers need. */
#ifndef RPCD_SANDBOX_NEEDS_H
#define RPCD_SANDBOX_NEEDS_H

/* Adds Landlock rules for the system's folders, the accelerators' device nodes, and the libraries
 * that the ICD files and the environment name. `hidden` is as for landlock_allow. */
void needs_allow(int rules, char *const *hidden);

#endif
