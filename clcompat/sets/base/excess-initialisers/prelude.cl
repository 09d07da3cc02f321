// Older clang lowers an error to a warning only by way of "ignored".
#pragma clang diagnostic ignored "-Wexcess-initializers"
#pragma clang diagnostic warning "-Wexcess-initializers"
