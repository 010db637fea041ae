"""The OpenCL drivers that stand in for users' devices, each as the environment that selects it."""

from pathlib import Path

from tests.harness import BUILD, POCL, ROOT

VENDORS = Path("/etc/OpenCL/vendors")
INTEL_PREFIX = ROOT / "build/intel"  # see `make intel-driver`

# Intel's runtime needs its own, newer libraries ahead of the system's, but not its loader.
INTEL = {"OCL_ICD_VENDORS": INTEL_PREFIX / "etc/OpenCL/vendors",
         "LD_LIBRARY_PATH": INTEL_PREFIX / "first"}
RUSTICL = {"OCL_ICD_VENDORS": VENDORS / "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe", "LP_CL": 1}
DRIVERS = {
    "pocl": POCL,
    "small": {**POCL, "POCL_MAX_WORK_GROUP_SIZE": 256},
    "intel": INTEL,
    "intel-avx2": {**INTEL, "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2"},
    "rusticl": RUSTICL,
    "oclgrind": {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so"},
    "none": {"OCL_ICD_VENDORS": "/nonexistent/"},
}
FOREVER_MS = 3_000_000  # for a quirk that is to outlast its test


def quirky(driver, **quirks):
    """The driver under quirks.c, which says what each of the quirks does."""
    return {**DRIVERS[driver], "OPENCL_LAYERS": BUILD / "tests/drivers/quirks.so",
            **{f"QUIRK_{name.upper()}": value for name, value in quirks.items()}}
