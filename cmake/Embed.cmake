# Writes the text of INPUT to the header OUTPUT as a string constant.
get_filename_component(name ${INPUT} NAME)
string(MAKE_C_IDENTIFIER ${name} symbol)
file(READ ${INPUT} text)
file(WRITE ${OUTPUT} "#pragma once
#include <string_view>
namespace gpuvet::embedded {
inline constexpr std::string_view ${symbol} = R\"embedded(${text})embedded\";
}
")
