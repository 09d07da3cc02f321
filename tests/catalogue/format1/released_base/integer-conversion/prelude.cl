// Older clang lowers an error to a warning only by way of "ignored".
#pragma clang diagnostic ignored "-Wint-conversion"
#pragma clang diagnostic warning "-Wint-conversion"
