/* room.py's floor, board, wall and magenta HUD in Direct3D. The argument is 9, 9-shader, 11,
 * or 11-flat, which turns the depth test off for the HUD. */
#define COBJMACROS
#define INITGUID
#include <d3d11.h>
#include <d3d9.h>
#include <d3dcompiler.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 180, FRAMES = 600 };
struct vertex { float x, y, z; DWORD colour; };

/* Each four corners are a strip. The camera looks along +z. */
static const struct vertex CORNERS[] = {
    {-30, -1, 0, 0xff20d020}, {30, -1, 0, 0xff208020}, {-30, -1, 20, 0xff208020}, {30, -1, 20, 0xff20d020},
    {-30, -1, 20, 0xffd0b030}, {30, -1, 20, 0xff806030}, {-30, 7, 20, 0xff806030}, {30, 7, 20, 0xffd0b030},
    {-1, -1, 5, 0xff2050e0}, {1, -1, 5, 0xff205080}, {-1, 1, 5, 0xff205080}, {1, 1, 5, 0xff2050e0},
    {-.9, -.9, 0, 0xffff00ff}, {.9, -.9, 0, 0xffff00ff}, {-.9, -.6, 0, 0xffff00ff}, {.9, -.6, 0, 0xffff00ff},
};
static const float FLAT[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
static const float PROJECTION[16] = {1.5 * HEIGHT / WIDTH, 0, 0, 0, 0, 1.5, 0, 0,
                                     0, 0, 100 / 99.5, 1, 0, 0, -50 / 99.5, 0};

static const char HLSL[] =
    "row_major float4x4 to_clip;"
    "struct Corner { float4 place : SV_Position; float4 colour : COLOR; };"
    "Corner place(float4 p : POSITION, float4 c : COLOR) {"
    "    Corner o; o.place = mul(p, to_clip); o.colour = c; return o; }"
    "float4 paint(Corner c) : SV_Target { return c.colour; }";

/* vs_2_0: dcl_position v0; dcl_color v1; m4x4 oPos, v0, c0; mov oD0, v1 */
static const DWORD SHADER_9[] = {
    0xfffe0200, 0x0200001f, 0x80000000, 0x900f0000, 0x0200001f, 0x8000000a, 0x900f0001, 0x03000014,
    0xc00f0000, 0x90e40000, 0xa0e40000, 0x02000001, 0xd00f0000, 0x90e40001, 0x0000ffff};

static void run_9(HWND window, BOOL with_shader) {
    D3DPRESENT_PARAMETERS mode = {
        WIDTH, HEIGHT, D3DFMT_X8R8G8B8, .SwapEffect = D3DSWAPEFFECT_DISCARD, .Windowed = TRUE,
        .EnableAutoDepthStencil = TRUE, .AutoDepthStencilFormat = D3DFMT_D24S8};
    IDirect3DDevice9 *device;
    IDirect3DVertexShader9 *shader;
    IDirect3D9_CreateDevice(Direct3DCreate9(D3D_SDK_VERSION), 0, D3DDEVTYPE_HAL, window,
                            D3DCREATE_HARDWARE_VERTEXPROCESSING, &mode, &device);
    IDirect3DDevice9_SetRenderState(device, D3DRS_LIGHTING, FALSE);
    IDirect3DDevice9_SetRenderState(device, D3DRS_CULLMODE, D3DCULL_NONE);
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZ | D3DFVF_DIFFUSE);
    IDirect3DDevice9_CreateVertexShader(device, SHADER_9, &shader);
    if (with_shader) IDirect3DDevice9_SetVertexShader(device, shader);
    for (int frame = 0; frame < FRAMES; frame++) {
        IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0x102020, 1, 0);
        IDirect3DDevice9_BeginScene(device);
        for (int strip = 0; strip < 4; strip++) {
            const float *matrix = strip < 3 ? PROJECTION : FLAT;
            float transposed[16];
            for (int i = 0; i < 16; i++) transposed[i] = matrix[i % 4 * 4 + i / 4];
            if (strip == 3) IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
            if (with_shader) IDirect3DDevice9_SetVertexShaderConstantF(device, 0, transposed, 4);
            else IDirect3DDevice9_SetTransform(device, D3DTS_PROJECTION, (const D3DMATRIX *)matrix);
            IDirect3DDevice9_DrawPrimitiveUP(device, D3DPT_TRIANGLESTRIP, 2, CORNERS + 4 * strip,
                                             sizeof *CORNERS);
        }
        IDirect3DDevice9_EndScene(device);
        IDirect3DDevice9_Present(device, NULL, NULL, NULL, NULL);
    }
}

static ID3D11Buffer *buffer(ID3D11Device *device, const void *data, UINT size, UINT use) {
    ID3D11Buffer *made;
    D3D11_BUFFER_DESC kind = {size, .BindFlags = use};
    ID3D11Device_CreateBuffer(device, &kind, &(D3D11_SUBRESOURCE_DATA){data}, &made);
    return made;
}

#define CODE(blob) ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)

static void run_11(HWND window, BOOL flat_hud) {
    DXGI_SWAP_CHAIN_DESC mode = {{WIDTH, HEIGHT, .Format = DXGI_FORMAT_R8G8B8A8_UNORM}, {1},
                                 DXGI_USAGE_RENDER_TARGET_OUTPUT, 1, window, TRUE};
    D3D11_TEXTURE2D_DESC depth_mode = {WIDTH, HEIGHT, 1, 1, DXGI_FORMAT_D32_FLOAT, {1},
                                       .BindFlags = D3D11_BIND_DEPTH_STENCIL};
    D3D11_INPUT_ELEMENT_DESC fields[] = {{"POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT},
                                         {"COLOR", 0, DXGI_FORMAT_B8G8R8A8_UNORM, 0, 12}};
    IDXGISwapChain *chain;
    ID3D11Device *device;
    ID3D11DeviceContext *context;
    ID3D11Resource *picture, *z_buffer;
    ID3D11RenderTargetView *colour;
    ID3D11DepthStencilView *depth;
    ID3D11VertexShader *place;
    ID3D11PixelShader *paint;
    ID3D11InputLayout *layout;
    ID3D11RasterizerState *two_sided;
    ID3DBlob *place_code, *paint_code;
    D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                  D3D11_SDK_VERSION, &mode, &chain, &device, NULL, &context);
    IDXGISwapChain_GetBuffer(chain, 0, &IID_ID3D11Texture2D, (void **)&picture);
    ID3D11Device_CreateTexture2D(device, &depth_mode, NULL, (ID3D11Texture2D **)&z_buffer);
    ID3D11Device_CreateRenderTargetView(device, picture, NULL, &colour);
    ID3D11Device_CreateDepthStencilView(device, z_buffer, NULL, &depth);
    D3DCompile(HLSL, strlen(HLSL), "", NULL, NULL, "place", "vs_4_0", 0, 0, &place_code, NULL);
    D3DCompile(HLSL, strlen(HLSL), "", NULL, NULL, "paint", "ps_4_0", 0, 0, &paint_code, NULL);
    device->lpVtbl->CreateVertexShader(device, CODE(place_code), NULL, &place);
    device->lpVtbl->CreatePixelShader(device, CODE(paint_code), NULL, &paint);
    device->lpVtbl->CreateInputLayout(device, fields, 2, CODE(place_code), &layout);
    D3D11_RASTERIZER_DESC no_culling = {D3D11_FILL_SOLID, D3D11_CULL_NONE, .DepthClipEnable = TRUE};
    ID3D11Device_CreateRasterizerState(device, &no_culling, &two_sided);
    ID3D11Buffer *corners = buffer(device, CORNERS, sizeof CORNERS, D3D11_BIND_VERTEX_BUFFER);
    ID3D11Buffer *matrices[] = {buffer(device, PROJECTION, 64, D3D11_BIND_CONSTANT_BUFFER),
                                buffer(device, FLAT, 64, D3D11_BIND_CONSTANT_BUFFER)};
    D3D11_VIEWPORT viewport = {0, 0, WIDTH, HEIGHT, 0, 1};
    ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
    ID3D11DeviceContext_RSSetState(context, two_sided);
    ID3D11DeviceContext_IASetInputLayout(context, layout);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP);
    ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, &corners, &(UINT){sizeof *CORNERS}, &(UINT){0});
    ID3D11DeviceContext_VSSetShader(context, place, NULL, 0);
    ID3D11DeviceContext_PSSetShader(context, paint, NULL, 0);
    ID3D11DepthStencilState *untested;
    ID3D11Device_CreateDepthStencilState(device, &(D3D11_DEPTH_STENCIL_DESC){FALSE}, &untested);
    const float sky[] = {.05, .1, .1, 1};
    for (int frame = 0; frame < FRAMES; frame++) {
        ID3D11DeviceContext_OMSetRenderTargets(context, 1, &colour, depth);
        ID3D11DeviceContext_ClearRenderTargetView(context, colour, sky);
        for (int strip = 0; strip < 4; strip++) {
            if (strip % 3 == 0)
                ID3D11DeviceContext_ClearDepthStencilView(context, depth, D3D11_CLEAR_DEPTH, 1, 0);
            ID3D11DeviceContext_OMSetDepthStencilState(context, flat_hud && strip == 3 ? untested : NULL, 0);
            ID3D11DeviceContext_VSSetConstantBuffers(context, 0, 1, &matrices[strip == 3]);
            ID3D11DeviceContext_Draw(context, 4, 4 * strip);
        }
        IDXGISwapChain_Present(chain, 0, 0);
    }
}

int main(int count, char **arguments) {
    HWND window = CreateWindowA("static", "room", WS_POPUP | WS_VISIBLE, 0, 0, WIDTH, HEIGHT, NULL,
                                NULL, NULL, NULL);
    if (!strncmp(arguments[1], "11", 2)) run_11(window, !strcmp(arguments[1], "11-flat"));
    else run_9(window, !strcmp(arguments[1], "9-shader"));
}
