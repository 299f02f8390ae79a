#pragma once

// The calls that must cost nothing on the native machine, and so are inline. This is the one
// place where a build chooses its platform; native.hpp says what each call means.
#ifdef GMPLAB_SIMULATED
#include <gmplab/platform/sim.hpp>
#else
#include <gmplab/platform/native.hpp>
#endif
