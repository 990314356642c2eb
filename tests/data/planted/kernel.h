// y = 2 x + y, with a fault planted for each value of MODE. Every kernel that a GPU runs here ends by itself.
#pragma once

enum { kSound, kSlow, kWrongButFastest, kFaults, kDoesNotCompile, kOverruns, kHangs, kFaultsLater };

#if MODE == 4
#error "planted: this config does not compile"
#endif
