target_sources(texflow PRIVATE coding.c container.c dds.c holding.c ktx2.c make.c page.c session.c source.c)
