#pragma clang diagnostic warning "-Wreturn-type"
