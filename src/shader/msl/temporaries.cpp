#include "shader/msl/writer.h"

namespace planish::msl {

void Writer::predict_temporaries() {}

}  // namespace planish::msl
