#pragma once

#include "serialize/saved.hpp"
