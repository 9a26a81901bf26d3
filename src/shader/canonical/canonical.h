#pragma once

#include "shader/prepare.h"
