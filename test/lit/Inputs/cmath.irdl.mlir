irdl.dialect @cmath {
  irdl.operation @negate {
    %f32 = irdl.is f32
    irdl.operands(x: %f32)
    irdl.results(y: %f32)
  }
}
