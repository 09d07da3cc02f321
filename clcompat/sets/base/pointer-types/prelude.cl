#pragma clang diagnostic warning "-Wincompatible-pointer-types"
