/* The files that OpenCL drivers need. */
#ifndef RPCD_SANDBOX_NEEDS_H
#define RPCD_SANDBOX_NEEDS_H

/* Adds Landlock rules for the system's folders, the accelerators' device nodes, and the libraries
 * that the ICD files and the environment name. `hidden` is as for landlock_allow. */
void needs_allow(int rules, char *const *hidden);

/* Once the rules hold: leaves in PATH the folders that they allow, and adds the system's. Drivers
 * run the first linker that they see there, and conda or Homebrew may have one in a home. */
void needs_trim_search_path(void);

#endif
