// Plain physically based lighting: a sun and a weaker lamp opposite, under a sky that is brighter than the ground.

struct surface {
    vec3 base; // Linear light, as is `emissive`.
    float alpha;
    vec3 normal; // A unit vector in the world.
    float occlusion, roughness, metalness;
    vec3 emissive;
};

const float LIGHTING_PI = 3.14159265;

// GGX with height-correlated Smith shadowing, over Lambert. A lamp of strength 1 makes a white surface 1.
vec3 lighting_lamp(surface s, vec3 diffuse, vec3 specular, vec3 to_eye, vec3 to_lamp)
{
    vec3 half_way = normalize(to_eye + to_lamp + 1e-6);
    float lit = max(dot(s.normal, to_lamp), 0.0);
    float seen = max(dot(s.normal, to_eye), 1e-3);
    float aligned = max(dot(s.normal, half_way), 0.0);
    float spread = pow(max(s.roughness, 0.08), 4.0);
    float peak = aligned * aligned * (spread - 1.0) + 1.0;
    float visible = 0.5 / (lit * sqrt(mix(seen * seen, 1.0, spread)) + seen * sqrt(mix(lit * lit, 1.0, spread)));
    vec3 fresnel = mix(specular, vec3(1.0), pow(1.0 - clamp(dot(to_eye, half_way), 0.0, 1.0), 5.0));
    return lit * mix(diffuse, vec3(spread / (peak * peak) * visible), fresnel);
}

// The horizon is as blurred as `roughness` makes it.
vec3 lighting_sky(vec3 direction, float roughness)
{
    float blur = mix(0.05, 1.3, roughness);
    return mix(vec3(0.22, 0.2, 0.18), vec3(0.46, 0.48, 0.52), smoothstep(-blur, blur, direction.y));
}

// `to_eye` is a unit vector. Light above 0.75 is bent towards white, so the result is from 0 to 1.
vec3 lighting_shade(surface s, vec3 to_eye)
{
    vec3 diffuse = s.base * (1.0 - s.metalness);
    vec3 specular = mix(vec3(0.04), s.base, s.metalness);
    float grazing = pow(1.0 - clamp(dot(s.normal, to_eye), 0.0, 1.0), 5.0);
    vec3 mirrored = mix(specular, max(specular, 1.0 - s.roughness), grazing);
    vec3 light = diffuse * (1.0 - mirrored) * lighting_sky(s.normal, 1.0) +
                 mirrored * lighting_sky(reflect(-to_eye, s.normal), s.roughness);
    light = light * s.occlusion + s.emissive +
            vec3(0.72, 0.68, 0.62) * lighting_lamp(s, diffuse, specular, to_eye, normalize(vec3(-0.3, 0.7, 0.65))) +
            vec3(0.26, 0.28, 0.32) * lighting_lamp(s, diffuse, specular, to_eye, normalize(vec3(0.75, 0.2, -0.45)));
    vec3 over = max(light - 0.75, 0.0);
    return min(light, 0.75) + 0.25 * over / (over + 0.25);
}
