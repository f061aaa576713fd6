# The libraries. Each is built once, as a static library, and its shared library is linked from that.

# txf_add_library(NAME SOURCE...): texflow, which is texflow::texflow, or texflow-PART, which is texflow::PART.
function(txf_add_library name)
    add_library(${name} STATIC ${ARGN})
    string(REPLACE texflow- "" part ${name})
    add_library(texflow::${part} ALIAS ${name})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PRIVATE Threads::Threads m)
    if(NOT name STREQUAL texflow)
        target_link_libraries(${name} PUBLIC texflow)
    endif()
    set_property(GLOBAL APPEND PROPERTY TXF_LIBRARIES ${name})
endfunction()

# txf_link_packages(LIBRARY MODULE...): links pkg-config modules, and lists them for the installed package.
function(txf_link_packages library)
    foreach(module IN LISTS ARGN)
        string(REGEX MATCH "^[^>]+" prefix TXF_${module})
        pkg_check_modules(${prefix} REQUIRED IMPORTED_TARGET GLOBAL ${module})
        target_link_libraries(${library} PRIVATE PkgConfig::${prefix})
    endforeach()
    set_property(TARGET ${library} APPEND PROPERTY TXF_PACKAGES ${ARGN})
endfunction()

# The core exports no internals, so the other libraries take those that they use from its archive. It has no global
# state, which makes a second copy of a function harmless.
function(txf_add_shared_library name)
    set(empty ${PROJECT_BINARY_DIR}/shared/empty.c)
    file(CONFIGURE OUTPUT ${empty} CONTENT "typedef int txfi_nothing;\n")
    add_library(${name}-shared SHARED ${empty})
    target_link_libraries(${name}-shared PRIVATE -Wl,--whole-archive $<TARGET_FILE:${name}> -Wl,--no-whole-archive)
    target_link_options(${name}-shared PRIVATE LINKER:--gc-sections,--as-needed,-Bsymbolic-functions)
    if(NOT name STREQUAL texflow)
        target_link_libraries(${name}-shared PRIVATE texflow-shared)
        target_link_options(${name}-shared PRIVATE LINKER:--exclude-libs,libtexflow.a)
        set_target_properties(${name}-shared PROPERTIES INSTALL_RPATH $ORIGIN)
    endif()
    target_link_libraries(${name}-shared PRIVATE ${name})
    # Before version 1, each minor version may change the interface.
    set_target_properties(${name}-shared PROPERTIES
        OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/shared
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()
