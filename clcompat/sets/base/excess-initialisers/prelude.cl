#pragma clang diagnostic warning "-Wexcess-initializers"
