# Decoders, and thumbnails.
target_sources(texflow-bake PRIVATE extensions.c preview.c scaler.c thumbnails.c)
