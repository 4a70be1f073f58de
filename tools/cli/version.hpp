// The one place that gives our version. make/install.mk reads it too.
#pragma once

#define STANFUSE_VERSION "0.2.0"
