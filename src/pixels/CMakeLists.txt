target_sources(texflow PRIVATE page_rect.c)
