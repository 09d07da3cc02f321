#include "gain.h"
#define AREA (TILE * GAIN)
