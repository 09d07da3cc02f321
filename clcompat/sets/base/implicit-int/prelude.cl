#pragma clang diagnostic warning "-Wimplicit-int"
