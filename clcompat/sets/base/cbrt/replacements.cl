//@ cbrt\(double
$G root = cbrt(a), better = root + (a / (root * root) - root) / 3;
return better == better ? better : root;
