func.func @parser() {
  // expected-error @+1 {{use of undeclared SSA value}}
  return %none : i32
}

// -----

func.func private @twice() // expected-note {{see existing symbol definition}}
// expected-error @below {{redefinition of symbol}}
func.func private @twice()

// -----

func.func @verifier(%x: i32) {
  return %x : i32
  // expected-error-re @above {{has {{[[:digit:]]+}} operands, {{.*}} returns 0}}
}

// -----

func.func @nowhere(%x: i32) {
  // expected-error @unknown {{has 1 operands}}
  return %x : i32 loc(unknown)
}

// -----

func.func @fine() {
  return
}
