//@ vstorea_half3\(
vstore_half3(a, 0, c + 4 * b);

//@ vstorea_half3_rte\(
vstore_half3_rte(a, 0, c + 4 * b);

//@ vstorea_half3_rtn\(
vstore_half3_rtn(a, 0, c + 4 * b);

//@ vstorea_half3_rtp\(
vstore_half3_rtp(a, 0, c + 4 * b);

//@ vstorea_half3_rtz\(
vstore_half3_rtz(a, 0, c + 4 * b);
