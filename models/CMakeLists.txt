add_layer(models USES base Threads::Threads PACKAGES libxxhash)

# The kernels are written once and built for each instruction set; kernels.c chooses at run time.
set(fast -O3 -ffp-contract=fast)
set_source_files_properties(kernels/build_baseline.c PROPERTIES COMPILE_OPTIONS "${fast}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64")
  set_source_files_properties(kernels/build_avx2.c PROPERTIES COMPILE_OPTIONS "${fast};-mavx2;-mfma")
  set_source_files_properties(kernels/build_avx512.c PROPERTIES
    COMPILE_OPTIONS "${fast};-mfma;-mavx512f;-mavx512dq;-mavx512vl;-mprefer-vector-width=512")
endif()

# The plain loops around the kernels are worth vectorising for the baseline.
file(GLOB looping columns.c gp/*.c ensemble/*.c)
set_source_files_properties(${looping} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno")
