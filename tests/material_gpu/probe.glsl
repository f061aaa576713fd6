// The body of the probe shaders, in what GLSL and HLSL share. `probes` is eight vectors for each: see prober.h.
void run_probe(uint i)
{
    uint first = 8U * i;
    txf_point at = txf_point_at(probes[first].xy, probes[first + 1U].xy, probes[first + 1U].zw, probes[first].zw);
    at.bias = probes[first + 2U].x;
    at.lod = probes[first + 2U].y;
    uint id = BITS(probes[first + 3U].x);
#ifdef SURFACES
    txf_surface surface = txf_material_surface(id, at);
    probes[first + 4U] = surface.base_colour;
    probes[first + 5U].xyz = surface.normal;
    probes[first + 5U].w = surface.occlusion;
    probes[first + 6U].x = surface.roughness;
    probes[first + 6U].y = surface.metallic;
    probes[first + 6U].zw = surface.emissive.xy;
    probes[first + 7U].x = surface.emissive.z;
    probes[first + 7U].y = surface.height;
    probes[first + 7U].z = surface.cutoff;
#else
    txf_channels channels = txf_material_run(id, BITS(probes[first + 3U].y), at);
    probes[first + 4U] = channels.values[0];
    probes[first + 5U] = channels.values[1];
    probes[first + 6U] = channels.values[2];
    probes[first + 7U] = channels.values[3];
#endif
}
