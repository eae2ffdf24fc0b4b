-- A camera operator. It carries out order.json in the world's folder, then writes done.txt.
local folder = minetest.get_worldpath()
local last_order, rain

local WALLS = {"brick", "wood", "stonebrick", "sandstonebrick", "pine_wood", "desert_cobble"}

local function ground(x, z)
    for y = 160, -8, -1 do
        local name = minetest.get_node({x = x, y = y, z = z}).name
        local node = minetest.registered_nodes[name]
        local is_tree = node.groups.leaves or node.groups.tree
        if (node.walkable or node.groups.liquid) and not is_tree then return y end
    end
    return 0
end

local function build_house(house)
    local floor = ground(house.x, house.z)
    local wall = "default:" .. WALLS[house.style % #WALLS + 1]
    for dx = -house.width, house.width do
        for dz = -house.length, house.length do
            local outer = math.abs(dx) == house.width or math.abs(dz) == house.length
            local roof = house.height + house.width - math.abs(dx)
            for dy = -4, roof do
                local name = (outer or dy <= 0) and wall or "air"
                if dy == roof then name = "default:junglewood" end
                if dy > 0 and dy % 3 == 2 and dy < house.height and (dx + dz) % 3 == 0 then name = "air" end
                minetest.set_node({x = house.x + dx, y = floor + dy, z = house.z + dz}, {name = name})
            end
        end
    end
end

local function is_dry_land(x, z)
    return minetest.get_spawn_level(x, z) ~= nil
end

local site = {x = 0, z = 0}
local actions = {}

function actions.travel(player, order, done)
    site = {x = order.x, z = order.z}
    for _ = 1, 100 do
        if is_dry_land(site.x, site.z) then break end
        site.x = site.x + 80
    end
    player:set_pos({x = site.x, y = 40, z = site.z})
    local low = {x = site.x - 40, y = -16, z = site.z - 40}
    minetest.emerge_area(low, vector.offset(low, 80, 60, 80), function(_, _, remaining)
        if remaining > 0 then return end
        minetest.after(0, function()
            for _, house in ipairs(order.houses or {}) do
                house.x, house.z = site.x + house.x, site.z + house.z
                build_house(house)
            end
            done()
        end)
    end)
end

function actions.look(player, order, done)
    local x, z = site.x + order.x, site.z + order.z
    player:set_pos({x = x, y = ground(x, z) + 0.5 + order.height, z = z})
    player:set_look_horizontal(order.yaw)
    player:set_look_vertical(order.pitch)
    player:set_fov(order.fov)
    done()
end

function actions.light(player, order, done)
    local clear = not order.sky
    minetest.set_timeofday(order.hour / 24)
    minetest.settings:set_bool("enable_fog", not clear) -- shared with the client in single-player
    player:set_sky({type = clear and "regular" or "plain", base_color = order.sky, clouds = false})
    player:set_sun({visible = clear, sunrise_visible = clear})
    player:set_moon({visible = clear})
    player:set_stars({visible = clear})
    player:override_day_night_ratio(order.daylight)
    if rain then minetest.delete_particlespawner(rain) end
    local here = player:get_pos()
    rain = order.rain > 0 and minetest.add_particlespawner({
        amount = order.rain, time = 0, minexptime = 1, maxexptime = 1, vertical = true,
        minpos = vector.offset(here, -9, 7, -9), maxpos = vector.offset(here, 9, 10, 9),
        minvel = {x = 0, y = -13, z = 0}, maxvel = {x = 0, y = -11, z = 0}, minsize = 4, maxsize = 6,
        texture = "[combine:32x32:16,0=default_snow.png\\^[resize\\:1x32^[opacity:170",
    })
    done()
end

minetest.register_on_joinplayer(function(player)
    player:set_physics_override({gravity = 0, speed = 0})
    player:hud_set_flags({hotbar = false, crosshair = false, wielditem = false})
end)

minetest.register_globalstep(function()
    local player = minetest.get_connected_players()[1]
    local file = player and io.open(folder .. "/order.json")
    if not file then return end
    local order = minetest.parse_json(file:read("*a"))
    file:close()
    if order.number == last_order then return end
    last_order = order.number
    actions[order.action](player, order, function()
        minetest.safe_file_write(folder .. "/done.txt", tostring(order.number))
    end)
end)
