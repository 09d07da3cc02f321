// Older clang lowers an error to a warning only by way of "ignored".
#pragma clang diagnostic ignored "-Wreturn-type"
#pragma clang diagnostic warning "-Wreturn-type"
