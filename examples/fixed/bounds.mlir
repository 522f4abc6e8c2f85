// RUN: fixed-opt %s -fixed-check -split-input-file -verify-diagnostics

func.func @overflows(%x: !fixed.q<16>) -> !fixed.q<16> {
  // expected-error @below {{this may overflow}}
  %0 = fixed.mul %x, %x : !fixed.q<16>
  return %0 : !fixed.q<16>
}

// -----

func.func @negative_limit(%x: !fixed.q<16>) -> !fixed.q<16> {
  // expected-error @below {{'fixed.clamp' op needs a limit that is not negative}}
  %0 = fixed.clamp %x to -1.0 : !fixed.q<16>
  return %0 : !fixed.q<16>
}
