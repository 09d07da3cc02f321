#pragma clang diagnostic warning "-Wparentheses"
