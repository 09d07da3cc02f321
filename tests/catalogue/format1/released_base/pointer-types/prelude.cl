// Older clang lowers an error to a warning only by way of "ignored".
#pragma clang diagnostic ignored "-Wincompatible-pointer-types"
#pragma clang diagnostic warning "-Wincompatible-pointer-types"
