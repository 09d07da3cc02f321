//@ step\(
return b < a ? ($G)0 : ($G)1;
