#pragma clang diagnostic ignored "-Wpass-failed"
