// Older clang lowers an error to a warning only by way of "ignored".
#pragma clang diagnostic ignored "-Wimplicit-int"
#pragma clang diagnostic warning "-Wimplicit-int"
