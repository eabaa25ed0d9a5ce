#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "pch/standard_pch.h"
